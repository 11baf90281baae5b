-- The first delivery. The companies and products are made up. It runs as it is on all three engines.

DELETE FROM IMP.Categories;
INSERT INTO IMP.Categories (CategoryID, CategoryName) VALUES
    (1, 'Drinks'),
    (2, 'Preserves'),
    (3, 'Grains');

DELETE FROM IMP.Products;
INSERT INTO IMP.Products (ProductID, ProductName, CategoryID, UnitPrice, UnitsInStock, Discontinued) VALUES
    (1, 'Smoked Green Tea', 1, 12.50, 80, '0'),
    (2, 'Quince Cordial', 1, 8.00, 45, '0'),
    (3, 'Pickled Walnuts', 2, 6.40, 30, '0'),
    (4, 'Sea Buckthorn Jam', 2, 5.25, 12, '0'),
    (5, 'Toasted Buckwheat', 3, 3.00, 200, '0');

DELETE FROM IMP.Customers;
INSERT INTO IMP.Customers (CustomerID, CompanyName, City, Country, CreditLimit, CustomerSince) VALUES
    ('COPKE', 'Copper Kettle Canteens', 'Leeds', 'UK', 5000, '2019-04-02'),
    ('DREIL', 'Drei Linden Feinkost', 'Aachen', 'Germany', 8000, '2021-09-13'),
    ('FAROL', 'Farol Mercearias', 'Porto', 'Portugal', 2500, '2023-01-30'),
    ('TIDEW', 'Tidewater Larder', 'Halifax', 'Canada', 1000, '2024-06-11');

DELETE FROM IMP.Shippers;
INSERT INTO IMP.Shippers (ShipperID, CompanyName) VALUES
    (1, 'Grey Goose Freight'),
    (2, 'Lowland Barge Lines');

DELETE FROM IMP.Orders;
INSERT INTO IMP.Orders (OrderID, CustomerID, OrderDate, ShippedDate, ShipVia, Freight) VALUES
    (501, 'DREIL', '2025-03-03', '2025-03-03', 2, 14.00),
    (502, 'COPKE', '2025-03-03', NULL, 1, 22.50);

DELETE FROM IMP.OrderDetails;
INSERT INTO IMP.OrderDetails (OrderID, ProductID, UnitPrice, Quantity, Discount) VALUES
    (501, 1, 12.50, 10, 0),
    (501, 3, 6.40, 5, 0.25),
    (502, 2, 8.00, 20, 0.10),
    (502, 5, 3.00, 40, 0);
